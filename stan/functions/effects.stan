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
