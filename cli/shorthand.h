/* The words of `launch`, translated to JSON. Judging what they say is left to the job's parser. */
#ifndef CLI_SHORTHAND_H
#define CLI_SHORTHAND_H

#include "text.h"

/* Of the identifier that `word` starts with; 0 if there is none. */
size_t identifier_length(const char *word);

bool shorthand_is_list(const char *word);

/* NAME:TYPE[:SHAPE][=DATA] or NAME=@FILE */
bool shorthand_is_buffer(const char *word);

/* Adds "NAME": {...}. Tells the user of a mistake. */
cul_status shorthand_add_buffer(text *to, const char *word);

/* A number, an expression, a list of those with commas between them, or JSON. */
void shorthand_add_value(text *to, const char *word);

/* A value, @FILE, random or random:LOW,HIGH. `type` is that of the buffer. */
void shorthand_add_data(text *to, const char *word, const char *type);

/* A value or TYPE:VALUE. */
void shorthand_add_argument(text *to, const char *word);

#endif
