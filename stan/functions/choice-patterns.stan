  /**
   * The sum of choice_log_lik, from the utility of each pattern of options and the number of
   * times that it was chosen. The denominators are one sparse product.
   */
  real choice_log_lik_sum(vector utility, vector times_chosen, array[] int pattern,
                          array[] int first, array[] int chosen) {
    real top = max(utility);
    if (top - min(utility) > 600) {  // exp would underflow
      return sum(choice_log_lik(utility[pattern], first, chosen));
    }
    vector[rows(utility)] relative = utility - top;
    return dot_product(times_chosen, relative)
           - sum(log(csr_matrix_times_vector(size(chosen), rows(utility), ones_vector(size(pattern)),
                                             pattern, first, exp(relative))));
  }
