  /**
   * Effects that are normal with mean 0 and an SD for each column, from their raw values. It adds
   * their prior to the target. With no information this is the usual non-centred form, sd * raw.
   * The more the data say about an effect, the more it is centred. Any information gives the same
   * posterior: it only sets how fast the sampler mixes.
   */
  matrix independent_effects_lp(matrix raw, vector sd, data matrix information) {
    matrix[rows(raw), cols(raw)] shrinkage = inv_sqrt(1 + diag_post_multiply(information, square(sd)));
    matrix[rows(raw), cols(raw)] z = shrinkage .* raw;
    target += std_normal_lpdf(to_vector(z)) + sum(log(shrinkage));
    return diag_post_multiply(z, sd);
  }
