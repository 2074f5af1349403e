/* Plain and local numbers, and those with a unit. */
#include "fuzz.h"

#include "text/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena *memory = arena_new();
    const char *text = fuzz_text(bytes, size, memory);
    double number, with_point, with_comma;
    if (number_parse(text, &number))
        require(number == strtod(text, NULL));
    decimal_marks marks = number_parse_local(text, &with_point, &with_comma);
    require(!(marks & MARK_POINT) || isfinite(with_point));
    require(!(marks & MARK_COMMA) || isfinite(with_comma));

    const setting value = {.kind = SETTING_TEXT, .text = text, .origin = "input"};
    const key_rule rules[] = {
        {"whole", .whole = &number},
        {"cpu", .cores = &number},
        {"memory", .memory_gib = &number},
        {"duration", .duration_s = &number},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        failure why = {0};
        if (fuzz_accepted(setting_read(&value, &rules[i], &why), &why))
            require(range_holds(&range_quantity, number));
    }
    arena_free(memory);
    return 0;
}
