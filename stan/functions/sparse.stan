  /**
   * A matrix in compressed rows times a vector. Unlike Stan's own, it takes a matrix with no entries.
   */
  vector sparse_times(data vector value, array[] int column, array[] int start, vector b) {
    if (size(column) == 0) {
      return zeros_vector(size(start) - 1);
    }
    return csr_matrix_times_vector(size(start) - 1, rows(b), value, column, start, b);
  }
