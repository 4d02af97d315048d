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

  /**
   * The sum of choice_log_lik, with the denominators as one sparse product, which is faster.
   * `option` is 1, 2, 3 and so on, and `ones` has a 1 for each option.
   */
  real choice_log_lik_sum(vector utility, array[] int first, array[] int chosen,
                          array[] int option, data vector ones) {
    if (min(utility) < -300 || max(utility) > 300) {  // exp would leave its range
      return sum(choice_log_lik(utility, first, chosen));
    }
    vector[size(chosen)] total
      = csr_matrix_times_vector(size(chosen), rows(utility), ones, option, first, exp(utility));
    return sum(utility[chosen]) - sum(log(total));
  }
