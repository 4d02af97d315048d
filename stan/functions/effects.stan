  /**
   * Effects that are normal with mean 0 and an SD for each column, from their raw values. With no
   * information this is the usual non-centred form, sd * raw. The more the data say about an effect,
   * the more it is centred. Any information gives the same posterior: it only sets how fast the
   * sampler mixes.
   */
  matrix independent_effects(matrix raw, vector sd, data matrix information) {
    return diag_post_multiply(raw .* inv_sqrt(1 + diag_post_multiply(information, square(sd))), sd);
  }

  /**
   * The prior of the raw values that makes those effects normal.
   */
  real independent_raw_lpdf(matrix raw, vector sd, data matrix information) {
    return normal_lpdf(to_vector(raw) | 0, to_vector(sqrt(1 + diag_post_multiply(information, square(sd)))));
  }
