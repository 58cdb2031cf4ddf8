#include "prerun-c/Passes.h"

int main(int argc, char **argv) { return prerunOptMain(argc, argv); }
