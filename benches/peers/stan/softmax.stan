data {
  int N, K, C;
  matrix[N, K] X;
  array[N] int y;
}
parameters {
  matrix[K, C - 1] beta;
}
model {
  to_vector(beta) ~ normal(0, 2);
  y ~ categorical_logit_glm(X, rep_vector(0, C), append_col(rep_vector(0, K), beta));
}
