#include "reconcile/preview.h"

#include "reconcile/load.h"
#include "schema/identity.h"
#include "zipper/shape.h"

bool zt_preview(struct zt_survey *survey, struct zt_error *err)
{
    const struct zt_settings *settings = survey->source->settings;
    if (!zt_survey_define(survey, err) ||
        (survey->table->state == ZT_TABLE_UNLOADED && !zt_load_check(survey, err))) {
        return false;
    }
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        struct zt_shape shape;
        if (zt_same_source(&mapping->source, zt_rules_of(settings, survey->table)) &&
            !zt_shape_make(&survey->arena, &survey->draft, mapping, INT64_MAX, &shape, err)) {
            return false;
        }
    }
    return true;
}
