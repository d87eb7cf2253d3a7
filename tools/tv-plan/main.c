#include "tv-plan/planner.h"

int main(int argc, char **argv)
{
    return tv_plan_main(argc, argv);
}
