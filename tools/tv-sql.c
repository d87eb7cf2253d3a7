#include "cli/tool.h"
#include "verbs/sql.h"

int main(int argc, char **argv)
{
    return tv_verb_main(&tv_verb_sql_alone, argc, argv);
}
