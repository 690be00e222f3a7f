// What both sorts share. The user's arrays and the spare ones take turns as source and target. The user's are
// buffers of the module, so a kernel must call FERRY_ENTER before it uses them.

#define COUNT FERRY_OWN(0)
#define TO_SPARE (FERRY_OWN(1) != 0)
#define USERS_KEYS ((FERRY_GLOBAL ferry_key*)KEYS_BUFFER + FERRY_OWN(2))
#define USERS_VALUES ((FERRY_GLOBAL ferry_value*)VALUES_BUFFER + FERRY_OWN(3))
#define KEYS_IN (TO_SPARE ? USERS_KEYS : (FERRY_GLOBAL ferry_key*)own0)
#define KEYS_OUT (TO_SPARE ? (FERRY_GLOBAL ferry_key*)own0 : USERS_KEYS)
#define VALUES_IN (TO_SPARE ? USERS_VALUES : (FERRY_GLOBAL ferry_value*)own1)
#define VALUES_OUT (TO_SPARE ? (FERRY_GLOBAL ferry_value*)own1 : USERS_VALUES)

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define TILE (GROUP * ROWS)
#define FOR_ROWS _Pragma("unroll") for (int row = 0; row < ROWS; ++row)
