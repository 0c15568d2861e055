data {
  int N, J;
  array[N] int county_idx;
  vector[N] floor_measure, log_radon;
}
parameters {
  real<lower=0> sigma_y, sigma_alpha, sigma_beta;
  real mu_alpha, mu_beta;
  vector[J] alpha, beta;
}
model {
  [sigma_y, sigma_alpha, sigma_beta] ~ std_normal();
  [mu_alpha, mu_beta] ~ normal(0, 10);
  alpha ~ normal(mu_alpha, sigma_alpha);
  beta ~ normal(mu_beta, sigma_beta);
  log_radon ~ normal(alpha[county_idx] + floor_measure .* beta[county_idx], sigma_y);
}
generated quantities {
  vector[J] alpha_raw = (alpha - mu_alpha) / sigma_alpha;
  vector[J] beta_raw = (beta - mu_beta) / sigma_beta;
}
