"""The tuned constants of the default features and tree.

``scripts/benchmark svmtree_tuning`` varies each on validation splits, by replacing it in this module.
"""

# The weights of the kinds of term, relative to a word.
WORD_PAIR_WEIGHT = 0.7
IDEOGRAPH_PAIR_WEIGHT = 1.0
CHARACTER_NGRAM_WEIGHT = 0.4
# Character 2-grams are terms from this code point up, where scripts have a character for each syllable.
MIN_BIGRAM_CODE_POINT = 0x1100
# In a corpus with more distinct terms, word pairs and character n-grams must occur in two texts.
MAX_UNPRUNED_TERM_COUNT = 100_000

# The factor on `C` and the options of the solvers, for rows of unit norm.
C_FACTOR = 0.6
DUAL_TOLERANCE = 1.0
PRIMAL_TOLERANCE = 0.01
INTERCEPT_SCALING = 0.6
# The upper limit of the mean squared row norm, which grows with the number of rows per feature.
MAX_SQUARED_ROW_NORM = 1.5

# Added to a feature's mass on each side, so that its log ratio is finite.
NAIVE_BAYES_SMOOTHING = 0.02
# Added to the absolute log ratio, so that a feature with a ratio of 1 is not removed.
LOG_RATIO_OFFSET = 0.3
# Also added for a dense feature of both signs, such as an embedding's: its mass does not show its relevance.
SIGNED_LOG_RATIO = 1.5

# The weights in a class's score, relative to its leaf's margin.
PATH_LOSS_WEIGHT = 0.2
NAIVE_BAYES_WEIGHT = 0.4
# The bonus of a class of n rows is RARE_CLASS_BONUS * log(1 + RARE_CLASS_SIZE / n).
RARE_CLASS_BONUS = 0.35
RARE_CLASS_SIZE = 100
# `class_weight="auto"` raises the balanced weights to this power.
CLASS_WEIGHT_EXPONENT = 0.5

# A leaf's number of negatives is the largest of: a minimum, a fraction of all rows, a multiple of its rows.
MIN_NEGATIVE_COUNT = 300
NEGATIVE_FRACTION = 0.06
NEGATIVES_PER_POSITIVE = 2.0
# That number is multiplied by the rows per feature, up to this limit: few features extrapolate further.
MAX_NEGATIVE_FACTOR = 8.0

# The fraction of the rows on which the calibration tree is fitted.
CALIBRATION_FRACTION = 0.2
# The optimal inverse temperature falls as the number of training rows to this power.
TEMPERATURE_EXPONENT = 0.1
