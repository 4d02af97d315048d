  /**
   * Effects whose rows are multi_normal_cholesky(0, chol), from their raw values. It adds their
   * prior to the target. With no information this is the usual non-centred form, raw * chol'.
   * The more the data say about an effect, the more it is centred, given the columns before it.
   * Any information gives the same posterior: it only sets how fast the sampler mixes.
   */
  matrix correlated_effects_lp(matrix raw, matrix chol, data matrix information) {
    matrix[rows(raw), cols(raw)] z = rep_matrix(0, rows(raw), cols(raw));
    for (k in 1:cols(raw)) {
      vector[rows(raw)] expected = z * chol[k]';
      vector[rows(raw)] shrinkage = inv_sqrt(1 + information[ : , k] * square(chol[k, k]));
      z[ : , k] = shrinkage .* (raw[ : , k] - chol[k, k] * expected .* information[ : , k] .* shrinkage);
      target += std_normal_lpdf(z[ : , k]) + sum(log(shrinkage));
    }
    return z * chol';
  }
