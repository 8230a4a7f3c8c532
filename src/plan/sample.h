/* The first records of a source, as one delimiter would cut them: the evidence for detect.c. */
#pragma once

#include "plan/layout.h"

typedef struct {
    const TaskSettings *task;
    const Source *source;
    const DbTable *table;
    Arena arena;
    const char **known; /* squashed names that a header might hold, sorted */
    size_t known_count;
} Sampler;

/* The sample as one delimiter would cut it. */
typedef struct {
    Dialect dialect;
    Block block;
    size_t top;         /* the first record that is not empty */
    size_t first;       /* the header, or the first data record */
    size_t names_known; /* in that record */
    size_t usual_fields;
    size_t usual_records, records; /* from `first` on, without empty ones */
} Sample;

Sampler sampler_new(const TaskSettings *task, const Source *source, const DbTable *table);
bool sample_read(Sampler *sampler, const char *delimiter, Position start, Sample *sample,
                 Error *error);
/* Without quotes and the blanks around it. */
Span sample_field(Sampler *sampler, const Sample *sample, size_t record, size_t field);
size_t sample_count_filled(Sampler *sampler, const Sample *sample, size_t record);
/* Of the header, or the first data record. */
size_t sample_first_field_count(const Sample *sample);
bool sample_is_empty(const Sample *sample, size_t record);
bool sampler_may_have_header(const Sampler *sampler);
