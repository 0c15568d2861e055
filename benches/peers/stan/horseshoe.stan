data {
  int N, K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> sigma, tau;
  vector<lower=0>[K] lambda;
  vector[K] z;
}
transformed parameters {
  vector[K] beta = tau * lambda .* z;
}
model {
  sigma ~ normal(0, 2);
  tau ~ cauchy(0, 0.1);
  lambda ~ cauchy(0, 1);
  z ~ std_normal();
  y ~ normal_id_glm(X, 0, beta, sigma);
}
