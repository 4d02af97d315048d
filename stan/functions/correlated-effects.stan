  /**
   * Standard normal values z, from raw ones. The rows of z * chol' are multi_normal_cholesky(0, chol).
   * With no information z is raw, which is the usual non-centred form. The more the data say about an
   * effect, the more it is centred, given the columns before it. Any information gives the same
   * posterior: it only sets how fast the sampler mixes.
   */
  matrix standard_effects(matrix raw, matrix chol, data matrix information) {
    matrix[rows(raw), cols(raw)] z = rep_matrix(0, rows(raw), cols(raw));
    for (k in 1:cols(raw)) {
      vector[rows(raw)] expected = z * chol[k]';
      vector[rows(raw)] shrinkage = inv_sqrt(1 + information[ : , k] * square(chol[k, k]));
      z[ : , k] = shrinkage .* (raw[ : , k] - chol[k, k] * expected .* information[ : , k] .* shrinkage);
    }
    return z;
  }

  matrix correlated_effects(matrix raw, matrix chol, data matrix information) {
    return standard_effects(raw, chol, information) * chol';
  }

  /**
   * The prior of the raw values that makes z standard normal.
   */
  real correlated_raw_lpdf(matrix raw, matrix chol, data matrix information) {
    return std_normal_lpdf(to_vector(standard_effects(raw, chol, information)))
           - sum(log1p(diag_post_multiply(information, square(diagonal(chol))))) / 2;
  }
