#include "text/unit.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { WORDS_MAX = 40, WORD_SIZE = 32 };

typedef struct {
    char items[WORDS_MAX][WORD_SIZE];
    int count;
} word_list;

static const unit no_unit = {UNIT_NONE, 1}, unknown_unit = {UNIT_UNKNOWN, 1};

/* Tools that tidy names make "K Wh" of "kWh". */
static void join_prefix(word_list *words)
{
    char *last = words->items[words->count - 1];
    char *prefix = words->items[words->count > 1 ? words->count - 2 : 0];
    if (strlen(prefix) == 1 && strchr("kKMG", *prefix) &&
        (strcasecmp(last, "W") == 0 || strcasecmp(last, "Wh") == 0)) {
        memcpy(prefix + 1, last, strlen(last) + 1);
        words->count--;
    }
}

/* A slash is a word of its own, and so is "per", which becomes one. */
static void split_words(const char *text, size_t length, word_list *words)
{
    words->count = 0;
    for (const char *at = text, *end = text + length; at < end && words->count < WORDS_MAX;) {
        size_t size = *at == '/' ? 1 : strcspn(at, "/ _-,.;:*()[]");
        if (size > 0) {
            char *word = words->items[words->count++];
            snprintf(word, WORD_SIZE, "%.*s", (int)size, at);
            if (strcasecmp(word, "per") == 0)
                memcpy(word, "/", sizeof "/");
            join_prefix(words);
        }
        at += size ? size : 1;
    }
}

static const char *word_at(const word_list *words, int index)
{
    return index >= 0 && index < words->count ? words->items[index] : "";
}

/* The list has a space before and after each of its words. */
static bool is_among(const char *word, const char *list)
{
    char spaced[WORD_SIZE + 2];
    snprintf(spaced, sizeof spaced, " %.*s ", WORD_SIZE - 1, word);
    return strcasestr(list, spaced);
}

static bool is_cents(const char *word)
{
    return strcmp(word, "GBp") == 0 ||
           is_among(word, " c ct cts cent cents ¢ p pence snt öre øre Öre Øre ore c€ €c ct€ €ct "
                          "€cent eurocent eurocents eurct usc us¢ gbx ");
}

static bool is_currency(const char *word)
{
    return !is_cents(word) &&
           is_among(word, " € $ £ ¥ ₹ us$ a$ c$ r$ kr zł kč euro euros dollars eur usd gbp chf sek "
                          "nok dkk isk pln czk huf ron bgn rsd uah try aud nzd cad mxn brl clp jpy "
                          "cny krw inr sgd zar ");
}

/* Of "kg", or of "kgCO2eq". 0 for any other word. */
static double grams_in(const char *word)
{
    static const struct {
        const char *names;
        double grams;
    } masses[] = {
        {" g gram grams ", 1}, {" kg ", 1e3}, {" t tonne tonnes ", 1e6}, {" lb lbs ", 453.59237}};
    char mass[WORD_SIZE];
    const char *gas = strcasestr(word, "CO");
    snprintf(mass, sizeof mass, "%.*s", gas ? (int)(gas - word) : WORD_SIZE - 1, word);
    for (size_t i = 0; i < COUNT_OF(masses); i++)
        if (is_among(mass, masses[i].names))
            return masses[i].grams;
    return 0;
}

static unit simple_unit(const char *word)
{
    static const struct {
        const char *names;
        unit meaning;
    } units[] = {
        {" W watt watts ", {UNIT_POWER, 1}},
        {" kW kilowatt kilowatts kWac kWdc ", {UNIT_POWER, 1e3}},
        {" MW megawatt megawatts ", {UNIT_POWER, 1e6}},
        {" GW ", {UNIT_POWER, 1e9}},
        {" Wh ", {UNIT_ENERGY, 1}},
        {" kWh ", {UNIT_ENERGY, 1e3}},
        {" MWh ", {UNIT_ENERGY, 1e6}},
        {" GWh ", {UNIT_ENERGY, 1e9}},
        {" % percent percentage pct ", {UNIT_SHARE, 0.01}},
        {" °C ℃ degC celsius ", {UNIT_TEMPERATURE, 1}},
        {" °F ℉ degF fahrenheit ", {UNIT_TEMPERATURE, 5 / 9.0, -32 * 5 / 9.0}},
        {" VA kVA MVA kvar kvarh kVAh kJ MJ GJ BTU hp ", {UNIT_UNKNOWN, 1}},
    };
    if (strcmp(word, "mW") == 0 || strcmp(word, "mWh") == 0)
        return (unit){word[2] ? UNIT_ENERGY : UNIT_POWER, 1e-3};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_among(word, units[i].names))
            return units[i].meaning;
    return no_unit;
}

/* As in "ImportkWh", "LoadMW" and "RE%". */
static unit unit_ending(const char *word)
{
    static const char *const endings[] = {"kWh", "KWh", "Kwh", "MWh", "kW", "KW", "Kw", "MW", "%"};
    size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t stem = length - strlen(endings[i]);
        if (stem > 0 && stem < length && strcmp(word + stem, endings[i]) == 0 &&
            (*endings[i] == '%' ? isalpha : islower)((unsigned char)word[stem - 1]))
            return simple_unit(endings[i]);
    }
    return no_unit;
}

/* Money or carbon for an amount of energy. Moves *first from the slash to the unit's first word. */
static unit per_energy(const word_list *words, int *first, double wh)
{
    do
        --*first;
    while (is_among(word_at(words, *first), " CO2 CO2e CO2eq CO₂ CO₂e CO₂eq eq e "));
    const char *word = word_at(words, *first), *before = word_at(words, *first - 1);
    if (grams_in(word) > 0)
        return (unit){UNIT_INTENSITY, grams_in(word) * 1e3 / wh};
    bool in_cents = is_cents(word) || (is_currency(word) && is_cents(before));
    *first -= in_cents && is_currency(is_cents(word) ? before : word);
    /* With no currency, a price for a kWh may as well be in cents. */
    if (in_cents || is_currency(word) || (wh == 1e6 && is_among(word, " price money ")))
        return (unit){UNIT_PRICE, (in_cents ? 1e4 : 1e6) / wh};
    return unknown_unit;
}

static unit ratio_of(unit above, const char *below)
{
    if (above.kind == UNIT_ENERGY && is_among(below, " h hour "))
        return (unit){UNIT_POWER, above.factor};
    if (above.kind == UNIT_POWER && is_among(below, " Wp kWp "))
        return (unit){UNIT_SHARE, above.factor / (is_among(below, " Wp ") ? 1 : 1e3)};
    return unknown_unit;
}

/* The unit that has this word in it, which spans the words from *first to *last. */
static unit unit_around(const word_list *words, int index, int *first, int *last)
{
    const char *word = words->items[index];
    *first = *last = index;
    unit found = simple_unit(word);
    if (found.kind == UNIT_NONE) {
        *first = -1; /* It is never the whole text. */
        found = unit_ending(word);
    }
    if (found.kind == UNIT_POWER && is_among(word_at(words, index + 1), " h hr hrs hour hours ")) {
        found.kind = UNIT_ENERGY;
        ++*last;
    }
    /* "5 kW" is a plant's size. */
    const char *before = word_at(words, index - 1);
    if (!unit_is_known(found) || (*before && !before[strspn(before, "0123456789")]))
        return found.kind == UNIT_UNKNOWN ? found : no_unit;
    if (*word_at(words, *last + 1) == '/')
        return ratio_of(found, word_at(words, *last += 2));
    if (*before == '/' && found.kind == UNIT_ENERGY) {
        *first = index - 1;
        return per_energy(words, first, found.factor < 1 ? 1e6 : found.factor);
    }
    if (*before == '/' && is_currency(word_at(words, index - 2)))
        return unknown_unit;
    /* Elsewhere than at the end, it is as likely to mean west. */
    return strcasecmp(word, "W") == 0 && *last + 1 < words->count ? no_unit : found;
}

/* Sets *is_whole if there are no other words. Units that disagree give an unknown one. */
static unit unit_in(const char *text, size_t length, bool *is_whole)
{
    word_list words;
    split_words(text, length, &words);
    *is_whole = words.count == 1;
    if (words.count == 1 && is_among(words.items[0], " C F "))
        return simple_unit(toupper((unsigned char)*words.items[0]) == 'C' ? "degC" : "degF");
    if (words.count == 1 && is_currency(words.items[0]))
        return (unit){UNIT_MONEY, 1};
    unit found = no_unit;
    for (int i = 0, first, last; i < words.count; i = last + 1) {
        unit next = unit_around(&words, i, &first, &last);
        if (next.kind == UNIT_NONE)
            continue;
        if (found.kind != UNIT_NONE && (found.kind != next.kind || found.factor != next.factor))
            return unknown_unit;
        found = next;
        *is_whole = first == 0 && last + 1 == words.count;
    }
    return found;
}

unit unit_parse(const char *text)
{
    bool is_whole;
    unit found = unit_in(text, strlen(text), &is_whole);
    return !*text ? no_unit : is_whole && found.kind != UNIT_NONE ? found : unknown_unit;
}

static bool ends_with(const char *word, const char *ending)
{
    return strlen(word) >= strlen(ending) &&
           strcasecmp(word + strlen(word) - strlen(ending), ending) == 0;
}

/* As "kWhDelivered", "Phase 1 W" and "price_cents" do, though none says for sure which unit. */
static bool mentions_unit(const char *name)
{
    word_list words;
    split_words(name, strlen(name), &words);
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strstr(word, "kW") || strstr(word, "KW") || strstr(word, "MW") ||
            strcasestr(word, "kwh") || strcasestr(word, "mwh") || ends_with(word, "kw") ||
            ends_with(word, "mw") || ends_with(word, "wh") || ends_with(word, "watts") ||
            (words.count > 1 && word[1] && is_cents(word)))
            return true;
    }
    return words.count > 1 && is_among(words.items[words.count - 1], " W F p ");
}

unit unit_of_name(const char *name)
{
    enum { BRACKETS_MAX = 8 };
    bool is_whole;
    unit found = no_unit;
    const char *at = name;
    for (int i = 0; i < BRACKETS_MAX && (at = strpbrk(at, "([")); i++) {
        at++;
        unit inside = unit_in(at, strcspn(at, ")]"), &is_whole);
        found = inside.kind > UNIT_UNKNOWN && !unit_is_known(found) ? inside : found;
        found = found.kind == UNIT_NONE ? unknown_unit : found;
    }
    if (unit_is_known(found))
        return found;
    unit outside = unit_in(name, strlen(name), &is_whole);
    /* A name that is only "C" or "EUR" is not a unit. */
    bool is_label = is_whole && (outside.kind == UNIT_MONEY || strlen(name) == 1) &&
                    outside.kind != UNIT_POWER && outside.kind != UNIT_SHARE;
    if (outside.kind != UNIT_NONE && !is_label)
        return outside;
    return found.kind == UNIT_NONE && mentions_unit(name) ? unknown_unit : found;
}

static size_t blank_length(const char *at)
{
    return *at == ' ' ? 1 : !strncmp(at, "\u00a0", 2) ? 2 : !strncmp(at, "\u202f", 3) ? 3 : 0;
}

static const char *skip_blanks(const char *at)
{
    while (blank_length(at))
        at += blank_length(at);
    return at;
}

/* Just past the last digit of what may be a number. */
static const char *number_end(const char *text)
{
    const char *end = text;
    for (const char *at = text + (strncmp(text, "\u2212", 3) ? 0 : 3); *at; at++) {
        at = skip_blanks(at);
        bool is_exponent = at == end && at > text && (*at == 'e' || *at == 'E');
        if (isdigit((unsigned char)*at))
            end = at + 1;
        else if (!*at || (!is_exponent && !strchr("+-.,'", *at)))
            break;
    }
    return end;
}

bool amount_split(const char *text, amount_text *out)
{
    static const char *const signs[] = {"$", "€", "£"};
    if (strlen(text) >= AMOUNT_PART_SIZE)
        return false;
    int minus = *text == '-';
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        size_t length = strlen(signs[i]);
        if (strncmp(text + minus, signs[i], length) != 0)
            continue;
        const char *number = skip_blanks(text + minus + length), *end = number_end(number);
        snprintf(out->number, sizeof out->number, "%.*s%.*s", minus, "-", (int)(end - number),
                 number);
        snprintf(out->unit, sizeof out->unit, "%s%s", signs[i], skip_blanks(end));
        return end > number;
    }
    const char *end = number_end(text), *rest = skip_blanks(end);
    snprintf(out->number, sizeof out->number, "%.*s", (int)(end - text), text);
    snprintf(out->unit, sizeof out->unit, "%s", rest);
    return end > text && *rest &&
           (isalpha((unsigned char)*rest) || !isascii(*rest) || strchr("%$", *rest));
}
