  /**
   * Numbers the distinct rows of x from 1, so that work on equal rows is done once.
   */
  array[] int row_patterns(data matrix x) {
    // Equal rows have equal keys, and so sort next to each other.
    vector[cols(x)] weight = exp(inv(linspaced_vector(cols(x), 1, cols(x))));
    array[rows(x)] int order = sort_indices_asc(x * weight);
    array[rows(x)] int pattern;
    pattern[order[1]] = 1;
    for (i in 2:rows(x)) {
      pattern[order[i]] = pattern[order[i - 1]] + (sum(abs(x[order[i]] - x[order[i - 1]])) > 0);
    }
    return pattern;
  }

  /**
   * The index of one row of each pattern.
   */
  array[] int pattern_examples(array[] int pattern) {
    array[max(pattern)] int example;
    example[pattern] = linspaced_int_array(size(pattern), 1, size(pattern));
    return example;
  }

  /**
   * The sum of `value` over the rows of each of n patterns.
   */
  vector pattern_totals(int n, array[] int pattern, vector value) {
    vector[n] total = zeros_vector(n);
    for (i in 1:size(pattern)) {
      total[pattern[i]] += value[i];
    }
    return total;
  }
