// Everything that the CPU backend offers. The GPU's interface is in <bloomline/cuda.h>.
#pragma once

#include "bloomline/arrow.h"
#include "bloomline/batch.h"
#include "bloomline/builder.h"
#include "bloomline/columns.h"
#include "bloomline/errors.h"
#include "bloomline/filter.h"
#include "bloomline/growing_filter.h"
#include "bloomline/hashing.h"
#include "bloomline/inline_filter.h"
#include "bloomline/isin.h"
#include "bloomline/keys.h"
#include "bloomline/machine.h"
#include "bloomline/set.h"
#include "bloomline/sizing.h"
