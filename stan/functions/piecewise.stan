  /**
   * Each interval's log hazard ratio, with the reference interval's 0 among them.
   */
  vector with_reference(vector log_ratio, int reference) {
    return append_row(append_row(head(log_ratio, reference - 1), 0),
                      tail(log_ratio, rows(log_ratio) - reference + 1));
  }

  /**
   * The cumulative hazard at each interval's start, for a rate of 1.
   */
  vector hazard_before(vector log_ratio, data vector start) {
    int n = rows(start) - 1;
    return cumulative_sum(append_row(0, exp(head(log_ratio, n)) .* (tail(start, n) - head(start, n))));
  }

  /**
   * A piecewise constant hazard: the log-likelihood of each right-censored time.
   */
  vector piecewise_log_lik(data vector time, data vector ended, array[] int interval,
                           vector log_rate, vector log_ratio, data vector start) {
    vector[rows(start)] ratio = exp(log_ratio);
    vector[rows(start)] before = hazard_before(log_ratio, start);
    return ended .* (log_rate + log_ratio[interval])
           - exp(log_rate) .* (before[interval] + ratio[interval] .* (time - start[interval]));
  }

  /**
   * A new time for each log rate, by inverting the cumulative hazard.
   */
  array[] real piecewise_rng(vector log_rate, vector log_ratio, data vector start) {
    vector[rows(start)] before = hazard_before(log_ratio, start);
    array[rows(log_rate)] real time;
    for (i in 1:rows(log_rate)) {
      real hazard = exponential_rng(exp(log_rate[i]));
      int j = 1;
      while (j < rows(start) && before[j + 1] < hazard) {
        j += 1;
      }
      time[i] = start[j] + (hazard - before[j]) / exp(log_ratio[j]);
    }
    return time;
  }
