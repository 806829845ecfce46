/* The optimiser's description of a target, which parameterises the cost model (opt/analysis/cost/).
 * Each back end fills one in; it is declared here so that neither layer includes the other. No
 * field affects the semantics of a program, only which transformations are profitable. */
#pragma once

typedef struct TargetCosts {
    /* ---- The instruction set, which -march selects ---- */
    int integer_registers, float_registers; /* allocatable */
    int vector_bytes;                       /* 0 without vectors, which use the float registers */
    int vector_lane_sizes;  /* the bitwise or of the supported lane sizes, in bytes */
    int offset_bits;        /* of the signed immediate offset of a load or store */
    bool has_scaled_index;  /* an address may include an index times 1, 2, 4 or 8 */
    bool has_shift_and_add; /* a + (b << 1, 2 or 3) is one instruction */
    bool has_select;        /* an integer select is one instruction */
    bool has_min_max;

    /* ---- The machine model of the core, which -mtune selects ---- */
    int issue_width; /* instructions per cycle */
    int window_size; /* instructions in flight, in the reorder buffer; 0 for an in-order core */
    int memory_ports, multiply_ports, float_ports; /* each accepts one instruction per cycle */
    /* Latencies, in cycles. */
    int multiply_cycles, divide_cycles, float_cycles, float_divide_cycles, load_cycles;
    int mispredict_cycles, miss_cycles; /* a miss is in every cache */
    int float_divide_interval;          /* the cycles between the starts of two divisions */
    int cache_line_bytes, level1_bytes, level1_ways;
    int level2_bytes;    /* 0 if there is no second level */
    bool has_prefetcher; /* in hardware, for sequential accesses */
} TargetCosts;
