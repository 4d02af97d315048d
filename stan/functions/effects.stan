  /**
   * Precision of the standardised effects z, stacked module by module, where effect = z * chol',
   * z is standard normal, and the data add information[m] about module m's effects.
   */
  matrix effect_precision(matrix chol, array[] matrix information) {
    int n = rows(information[1]);
    matrix[n * size(information), n * size(information)] precision
      = identity_matrix(n * size(information));
    for (m in 1:size(information)) {
      for (k in 1:m) {
        for (l in 1:m) {
          precision[((k - 1) * n + 1):(k * n), ((l - 1) * n + 1):(l * n)]
            += chol[m, k] * chol[m, l] * information[m];
        }
      }
    }
    return precision;
  }

  /**
   * A team's effects, and their log prior with the Jacobian from `raw`. They are centred where the
   * data pin them down and non-centred where they do not, so there is no funnel.
   */
  tuple(matrix, real) effects_from_raw(vector raw, matrix chol, array[] matrix information, matrix score) {
    matrix[rows(raw), rows(raw)] root = cholesky_decompose(effect_precision(chol, information));
    vector[rows(raw)] pull = mdivide_left_tri_low(root, to_vector(score * chol));
    row_vector[rows(raw)] z = mdivide_right_tri_low((pull + raw)', root);
    return (to_matrix(z, rows(score), cols(score)) * chol', std_normal_lpdf(z) - sum(log(diagonal(root))));
  }
