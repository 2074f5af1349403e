/* The CSV files that Electricity Maps offers for download, in their old and new spellings. */
#include "scenario/series_source.h"

#include <string.h>

static bool begins_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

carbon_basis download_basis(const char *column_name)
{
    if (!begins_with(column_name, "Carbon intensity gCO"))
        return BASIS_UNSTATED;
    if (strcasestr(column_name, "(direct)"))
        return BASIS_AVERAGE_DIRECT;
    bool is_lifecycle = strcasestr(column_name, "(LCA)") || strcasestr(column_name, "(Life cycle)");
    return is_lifecycle ? BASIS_AVERAGE_LIFECYCLE : BASIS_UNSTATED;
}

bool is_carbon_download(const series_file *file)
{
    for (size_t i = 0; i < file->names.count; i++)
        if (download_basis(file->names.names[i]))
            return true;
    return false;
}

bool download_column(const series_source *source, const series_file *file, series_use use,
                     size_t *column, failure *why)
{
    const column_names *columns = &file->names;
    carbon_basis basis = source->basis ? source->basis : BASIS_AVERAGE_LIFECYCLE;
    for (*column = 0; *column < columns->count; ++*column) {
        const char *name = columns->names[*column];
        if ((use.quantity == FEED_CARBON && download_basis(name) == basis) ||
            (use.quantity == FEED_RENEWABLE_SHARE && begins_with(name, "Renewable")))
            return true;
    }
    return fail_at(why, columns->path, columns->line,
                   "this download from Electricity Maps has no column for %s%s%s", use.key,
                   use.quantity == FEED_CARBON ? " on the basis " : "",
                   use.quantity == FEED_CARBON ? carbon_basis_name(basis) : "");
}
