// Any of `posterity regress`'s families, with correlated effects by one factor and intercepts by
// another. It is written in the plainest way, on the data's own scale.
data {
  int N, K, J, Q, M;
  int family; // gaussian, student, binomial, poisson, negative binomial
  matrix[N, K] X;
  matrix[N, Q] Z;
  vector[N] y, shift;
  array[N] int count, trials, g, h;
  vector[K] prior_mean, prior_sd;
  real rate, concentration;
}
parameters {
  vector[K] b;
  vector<lower=0>[family <= 2] sigma;
  vector<lower=0>[family == 2] nu;
  vector<lower=0>[family == 5] shape;
  vector<lower=0>[Q] sd_g;
  vector<lower=0>[M > 0] sd_h;
  cholesky_factor_corr[max(Q, 1)] L;
  matrix[Q, J] z_g;
  vector[M] z_h;
}
transformed parameters {
  matrix[J, Q] u;
  if (Q > 0) u = (diag_pre_multiply(sd_g, L) * z_g)';
}
model {
  vector[N] eta = X * b + shift;
  if (Q > 0) eta += rows_dot_product(Z, u[g]);
  if (M > 0) eta += sd_h[1] * z_h[h];
  b ~ normal(prior_mean, prior_sd);
  sigma ~ exponential(rate);
  nu ~ gamma(2, 0.1);
  shape ~ lognormal(1, 2.5);
  sd_g ~ exponential(rate);
  sd_h ~ exponential(rate);
  L ~ lkj_corr_cholesky(concentration);
  to_vector(z_g) ~ std_normal();
  z_h ~ std_normal();
  if (family == 1) y ~ normal(eta, sigma[1]);
  if (family == 2) y ~ student_t(nu[1], eta, sigma[1]);
  if (family == 3) count ~ binomial_logit(trials, eta);
  if (family == 4) count ~ poisson_log(eta);
  if (family == 5) count ~ neg_binomial_2_log(eta, shape[1]);
}
generated quantities {
  vector[family == 1 && Q == 0 ? N : 0] log_lik;
  for (i in 1 : rows(log_lik)) log_lik[i] = normal_lpdf(y[i] | X[i] * b + shift[i], sigma[1]);
}
