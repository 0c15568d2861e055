data {
  int n;
  array[n] int C;
  vector[n] year;
}
transformed data {
  matrix[n, 3] X = append_col(year, append_col(square(year), square(year) .* year));
}
parameters {
  real<lower=-20, upper=20> alpha;
  real<lower=-10, upper=10> beta1, beta2, beta3;
  real<lower=0, upper=5> sigma;
  vector[n] z;
}
model {
  z ~ std_normal();
  C ~ poisson_log_glm(X, alpha + sigma * z, [beta1, beta2, beta3]');
}
generated quantities {
  vector[n] eps = sigma * z;
}
