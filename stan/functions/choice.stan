  /**
   * Conditional logit: the log probability of each choice. Choice i is among options
   * first[i] to first[i + 1] - 1, and falls on option chosen[i].
   */
  vector choice_log_lik(vector utility, array[] int first, array[] int chosen) {
    vector[size(chosen)] log_lik;
    for (i in 1:size(chosen)) {
      log_lik[i] = utility[chosen[i]] - log_sum_exp(utility[first[i]:(first[i + 1] - 1)]);
    }
    return log_lik;
  }

  /**
   * A new option for each choice, numbered as `chosen` is.
   */
  array[] int choice_rng(vector utility, array[] int first) {
    array[size(first) - 1] int chosen;
    for (i in 1:(size(first) - 1)) {
      chosen[i] = first[i] - 1 + categorical_logit_rng(utility[first[i]:(first[i + 1] - 1)]);
    }
    return chosen;
  }
