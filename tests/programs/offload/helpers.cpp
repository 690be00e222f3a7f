#include <cstdlib>

int cube_in_another_file(int x) { return x * x * x; }
int chatter_in_another_file(int x) { return std::getenv("NO_SUCH_VARIABLE") == nullptr ? 1 : x; }
