"""The functions of an exported C file. ``$p`` is the user's prefix, and ``$P`` its capitals."""

HEADER = """\
/* A model exported by adaboost_cpp. C99; it includes nothing, allocates nothing, keeps no state.
 *
 * x holds ${P}_FEATURES numbers, in the order of ${p}_feature_names. NaN is a missing value.
 * For a column of text, pass the number that ${p}_category gives.
 */
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Missing values are NaN: compile this file without -ffast-math."
#endif
"""

CATEGORY = """\
/* The number for UTF-8 text in a column. A null pointer and the empty text are missing. */
double ${p}_category(int feature, const char *text) {
  const double infinity = 1e300 * 1e300, missing = infinity - infinity;
  long low, high;
  if (!text || feature < 0 || feature >= ${P}_FEATURES) return missing;
  low = ${p}_first_text[feature];
  high = ${p}_first_text[feature + 1];
  while (low < high) {
    const long middle = low + (high - low) / 2;
    const unsigned char *a = (const unsigned char *)${p}_texts[middle];
    const unsigned char *b = (const unsigned char *)text;
    while (*a && *a == *b) ++a, ++b;
    if (*a == *b) return (double)${p}_text_code[middle];
    if (*a < *b) low = middle + 1;
    else high = middle;
  }
  return *text ? -1 : missing;
}
"""

FIND = """\
/* Where a value is among the increasing keys from low up to high, or -1. */
static long ${p}_find(const double *keys, long low, long high, double value) {
  while (low < high) {
    const long middle = low + (high - low) / 2;
    if (keys[middle] == value) return middle;
    if (keys[middle] < value) low = middle + 1;
    else high = middle;
  }
  return -1;
}
"""

LEAF = """\
/* The leaf that a row reaches. A left child follows its parent. */
static long ${p}_leaf(long node, const double *x) {
  while (${p}_feature[node] >= 0) {
    const double value = x[${p}_feature[node]];
    int left = value == value ? value <= ${p}_value[node] : ${p}_missing_left[node];
%s    node = left ? node + 1 : ${p}_right[node];
  }
  return node;
}
"""

BY_CATEGORY = """\
    const long first = ${p}_first_listed[node], end = ${p}_first_listed[node + 1];
    /* Listed categories go to the side that missing values do not take. */
    if (first < end) {
      left = ${p}_missing_left[node] != (${p}_find(${p}_listed, first, end, value) >= 0);
    }
"""

PERCEPTRON = """\
static double ${p}_margin(long perceptron, long output, const double *x) {
  const long vector = perceptron * ${P}_OUTPUTS + output;
  const double *coef = ${p}_coef + vector * ${P}_INPUTS;
  double margin = 0;
  for (long j = 0; j < ${P}_FEATURES; ++j) {
    if (${p}_levels[j]) {
      const long first = ${p}_first_input[j];
      const long input = ${p}_find(${p}_input_key, first, first + ${p}_levels[j], x[j]);
      if (input >= 0) margin += coef[input];
    } else {
      const double value = x[j] == x[j] ? x[j] : ${p}_fill[perceptron * ${P}_FEATURES + j];
      margin += coef[${p}_first_input[j]] * value;
    }
  }
  return margin + ${p}_intercept[vector];
}

static void ${p}_add_perceptron(long perceptron, const double *x, double *scores) {
  const double weight = ${p}_weight[perceptron];
  double largest = ${p}_margin(perceptron, 0, x);
  long best = 0;
  for (long output = 1; output < ${P}_OUTPUTS; ++output) {
    const double margin = ${p}_margin(perceptron, output, x);
    if (margin > largest) largest = margin, best = output;
  }
  scores[best] += ${P}_OUTPUTS > 1 || largest > 0 ? weight : -weight;
}
"""

ENCODE = """\
/* Copies a row. A category of an ordered column becomes its rank there. */
static const double *${p}_encode(const double *x, double *coded) {
  for (long j = 0; j < ${P}_FEATURES; ++j) coded[j] = x[j];
  for (long k = 0; k < ${P}_ORDERED; ++k) {
    const long j = ${p}_ordered[k];
    const long at = ${p}_find(${p}_key, ${p}_first_key[k], ${p}_first_key[k + 1], x[j]);
    if (at >= 0) coded[j] = (double)${p}_key_code[at];
    else if (x[j] == x[j]) coded[j] = ${p}_unknown;
  }
  return coded;
}
"""

ENCODE_ROW = """\
  double coded[${P}_FEATURES];
  x = ${p}_encode(x, coded);
"""

SCORES = """\
/* The weighted sum of the members' votes, and then the intercept. */
static void ${p}_scores(const double *x, double *scores) {
%s  for (long output = 0; output < ${P}_OUTPUTS; ++output) scores[output] = 0;
  for (long member = 0; member < ${P}_MEMBERS; ++member) {
    const long start = ${p}_start[member];
%s  }
  for (long output = 0; output < ${P}_OUTPUTS; ++output) scores[output] += ${p}_base_score[output];
}
"""

ADD_PERCEPTRON = """\
    if (start < 0) {
      ${p}_add_perceptron(-1 - start, x, scores);
      continue;
    }
"""

ADD_VOTE = "    scores[0] += ${p}_value[${p}_leaf(start, x)];\n"

ADD_VOTES = """\
    const long leaf = ${p}_leaf(start, x);
    for (long vote = ${p}_first_vote[leaf]; vote < ${p}_first_vote[leaf + 1]; ++vote) {
      scores[${p}_vote_output[vote]] += ${p}_vote[vote];
    }
"""

DIVIDED_SCORE = """\
double ${p}_predict(const double *x) {
  double sum;
  ${p}_scores(x, &sum);
  return sum / ${p}_total;
}
"""

EXP_OF_SCORE = """\
/* The score is the logarithm of the prediction. */
double ${p}_predict(const double *x) {
  double score, size;
  ${p}_scores(x, &score);
  size = score < 0 ? -score : score;
  if (size > ${p}_most_exponent) size = ${p}_most_exponent;
  return score < 0 ? ${p}_exp(-size) : 1 / ${p}_exp(-size);
}
"""

MEDIAN = """\
/* The weighted median of the trees' votes. */
double ${p}_predict(const double *x) {
  double votes[${P}_MEMBERS], weights[${P}_MEMBERS], total = 0, below = 0;
  long i, j;
  for (i = 0; i < ${P}_MEMBERS; ++i) {
    votes[i] = ${p}_value[${p}_leaf(${p}_start[i], x)];
    weights[i] = ${p}_weight[i];
  }
  for (long gap = ${P}_MEMBERS; gap > 1;) { /* Shell sort */
    gap = gap < 5 ? 1 : gap * 5 / 11;
    for (i = gap; i < ${P}_MEMBERS; ++i) {
      const double vote = votes[i], weight = weights[i];
      for (j = i; j >= gap && votes[j - gap] > vote; j -= gap) {
        votes[j] = votes[j - gap];
        weights[j] = weights[j - gap];
      }
      votes[j] = vote;
      weights[j] = weight;
    }
  }
  for (i = 0; i < ${P}_MEMBERS; ++i) total += weights[i];
  for (i = 0; i < ${P}_MEMBERS - 1; ++i) {
    below += weights[i];
    if (below >= total / 2) break;
  }
  return votes[i];
}
"""

EXP = """\
/* e to a power that is not positive, so that the file needs no maths library. */
static double ${p}_exp(double power) {
  double result = 1, half = 0.5;
  if (!(power > -745)) return 0;
  long halvings = (long)(power / -0.6931471805599453);
  power += (double)halvings * 0.6931471805599453;
  for (int term = 17; term > 0; --term) result = 1 + result * power / term;
  for (; halvings; halvings /= 2, half *= half) {
    if (halvings % 2) result *= half;
  }
  return result;
}
"""

LOGISTIC = """\
static double ${p}_logistic(double score) {
  const double small = ${p}_exp(${p}_scale * (score < 0 ? score : -score));
  return (score < 0 ? small : 1) / (1 + small);
}
"""

PREDICT = """\
/* The position of the predicted class in ${p}_class_names. */
int ${p}_predict(const double *x) {
  double scores[${P}_OUTPUTS];
  int best = 0;
  ${p}_scores(x, scores);
%s  return ${p}_class[best];
}
"""

BY_CUT = "  if (scores[0] > ${p}_cut) best = 1;\n"

BY_LARGEST = """\
  for (int k = 1; k < ${P}_OUTPUTS; ++k) {
    if (scores[k] > scores[best]) best = k;
  }
"""

PREDICT_LABELS = """\
/* Writes ${P}_CLASSES labels, each 0 or 1. */
void ${p}_predict(const double *x, int *labels) {
  double scores[${P}_OUTPUTS];
  ${p}_scores(x, scores);
  for (int k = 0; k < ${P}_OUTPUTS; ++k) labels[k] = scores[k] > 0;
}
"""

PREDICT_PROBA = """\
/* Writes ${P}_CLASSES probabilities. */
void ${p}_predict_proba(const double *x, double *probabilities) {
  double scores[${P}_OUTPUTS];
  int k;
  ${p}_scores(x, scores);
  for (k = 0; k < ${P}_CLASSES; ++k) probabilities[k] = 0;
%s}
"""

ONE_CLASS = "  probabilities[${p}_class[0]] = 1;\n"

TWO_SHARES = """\
  probabilities[${p}_class[0]] = (1 - scores[0] / ${p}_total) / 2;
  probabilities[${p}_class[1]] = (1 + scores[0] / ${p}_total) / 2;
"""

SHARES = """\
  for (k = 0; k < ${P}_OUTPUTS; ++k) probabilities[${p}_class[k]] = scores[k] / ${p}_total;
"""

TWO_LOGISTICS = """\
  probabilities[${p}_class[0]] = ${p}_logistic(-scores[0]);
  probabilities[${p}_class[1]] = ${p}_logistic(scores[0]);
"""

LOGISTICS = """\
  for (k = 0; k < ${P}_OUTPUTS; ++k) probabilities[k] = ${p}_logistic(scores[k]);
"""

SOFTMAX = """\
  double largest = scores[0], sum = 0;
  for (k = 1; k < ${P}_OUTPUTS; ++k) largest = scores[k] > largest ? scores[k] : largest;
  for (k = 0; k < ${P}_OUTPUTS; ++k) {
    scores[k] = ${p}_exp(${p}_scale * (scores[k] - largest));
    sum += scores[k];
  }
  for (k = 0; k < ${P}_OUTPUTS; ++k) probabilities[${p}_class[k]] = scores[k] / sum;
"""
