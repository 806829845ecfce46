/* Structs, unions, strings and pointers, including pointers that escape or overlap. */
int printf(const char *format, ...);
void *malloc(unsigned long size);
void free(void *memory);

struct Node {
    char tag;
    struct Node *next;
    short weights[3];
    double total;
};

struct __attribute__((packed)) Packed {
    char head;
    int body;
    short tail;
};

union Pun {
    float real;
    unsigned bits;
    unsigned char bytes[4];
};

static struct Node ring[3] = {
    {'a', &ring[1], {1, 2, 3}, 0.5}, {'b', &ring[2], {4}, 1.5}, {'c', ring, {0}, 0}};
static const char *const WORDS[] = {"warp", "weft\t\"\\\377", &"loom"[2]};
static int sparse[5000] = {[2] = 7, [4000] = -9};
static int *middle = &sparse[4000];
static long address_of_ring = (long)&ring[1];
static int *remembered;

static struct Node make_node(char tag) {
    struct Node node = {tag, 0, {9, 8, 7}, 2.25};
    return node;
}

static void remember(int *pointer) {
    remembered = pointer;
}

static int escaping_local(void) {
    int local = 1, sum = 0;
    remember(&local);
    for (int i = 0; i < 4; i++) {
        *remembered += i;
        sum += local;
    }
    return sum;
}

static int through_an_integer(void) {
    int cells[4] = {1, 2, 3, 4};
    unsigned long address = (unsigned long)cells;
    *(int *)(address + 2 * sizeof(int)) = 30;
    int *last = cells + 3;
    return cells[2] + (int)(last - cells) + (last > cells);
}

static void smear(int *to, const int *from, int count) {
    for (int i = 0; i < count; i++) to[i] = from[i] + 1;
}

/* Rows of a matrix are adjacent, and C programs do walk from one into the next. */
static int overlapping(void) {
    int grid[8][8] = {{5}};
    smear(&grid[0][1], &grid[0][0], 63);
    for (int i = 0; i < 64; i++) ((char *)grid)[4 * i + 1] = 1;
    return grid[7][7] + grid[3][0];
}

static int linked_list(int length) {
    struct Node *head = 0;
    for (int i = 0; i < length; i++) {
        struct Node *node = malloc(sizeof *node);
        *node = make_node((char)i);
        node->next = head;
        head = node;
    }
    int sum = 0;
    while (head) {
        struct Node *next = head->next;
        sum = sum * 3 + head->tag + head->weights[1];
        free(head);
        head = next;
    }
    return sum;
}

int main(void) {
    struct Node *node = ring;
    for (int i = 0; i < 5; i++, node = node->next)
        printf("%c %d %g\n", node->tag, node->weights[0], node->total);
    for (int i = 0; i < 3; i++) printf("%s\n", WORDS[i]);
    *middle += sparse[2];
    printf("%d %d %c\n", sparse[4000], middle[-1], ((struct Node *)address_of_ring)->tag);
    union Pun pun = {1.5f};
    pun.bytes[3] ^= 0x80;
    printf("%x %g\n", pun.bits, pun.real);
    struct Packed packed[2] = {{1, 0x02030405, 6}};
    packed[1] = packed[0];
    packed[1].body++;
    printf("%x %d\n", packed[1].body, ((char *)packed)[9]);
    char text[] = "shuttle";
    for (char *left = text, *right = text + 6; left < right; left++, right--) {
        char saved = *left;
        *left = *right;
        *right = saved;
    }
    printf("%s %d %d %d %d\n", text, escaping_local(), through_an_integer(), overlapping(),
           linked_list(9));
    return 0;
}
