#ifndef TV_EXPR_SCALAR_PIECE_H
#define TV_EXPR_SCALAR_PIECE_H

#include "expr/scalar.h"

extern const struct tv_scalar_class tv_piece_class;

#endif
