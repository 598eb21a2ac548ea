/* A compile cache's entry without its checksum, which no mutation would get right, and the image made from it. */
#include "fuzz.h"

#include <string.h>

static void check_round_trip(culi_pool *pool, const culi_product *product) {
    culi_bytes entry = culi_entry_encode(pool, &fuzz_key, product);
    culi_product again;
    REQUIRE(culi_entry_decode(pool, &fuzz_key, entry.data, entry.bytes, &again));
    REQUIRE(again.code_bytes == product->code_bytes && memcmp(again.code, product->code, again.code_bytes) == 0);
    REQUIRE(strcmp(again.log, product->log) == 0 && again.namings.count == product->namings.count);
    for (size_t k = 0; k < again.namings.count; k++)
        REQUIRE(strcmp(again.namings.items[k].answer, product->namings.items[k].answer) == 0);
}

bool fuzz_one(const char *data, size_t bytes) {
    culi_pool pool = {0};
    culi_bytes entry = fuzz_seal_entry(&pool, data, bytes);
    culi_product product;
    cul_image *image = NULL;
    if (culi_entry_decode(&pool, &fuzz_key, entry.data, entry.bytes, &product)) {
        REQUIRE(product.code_bytes && fuzz_lies_within(product.code, product.code_bytes, entry.data, entry.bytes));
        check_round_trip(&pool, &product);
        cul_error err;
        REQUIRE(fuzz_succeeded(culi_product_open(&pool, &product, "entry", &image, &err), &err) == (image != NULL));
    }
    /* The image must own all that it needs. */
    culi_pool_release(&pool);
    bool accepted = image != NULL;
    if (accepted)
        fuzz_check_image(image);
    cul_image_destroy(image);
    return accepted;
}
