#include "cli/tool.h"

extern const struct tv_verb tv_verb_unnest;

int main(int argc, char **argv)
{
    return tv_verb_main(&tv_verb_unnest, argc, argv);
}
