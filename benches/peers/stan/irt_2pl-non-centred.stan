data {
  int I, J;
  array[I, J] int y;
}
parameters {
  real<lower=0> sigma_theta, sigma_a, sigma_b;
  real mu_b;
  vector[J] z_theta;
  vector[I] z_a, z_b;
}
transformed parameters {
  vector[J] theta = sigma_theta * z_theta;
  vector[I] a = exp(sigma_a * z_a);
  vector[I] b = mu_b + sigma_b * z_b;
}
model {
  [sigma_theta, sigma_a, sigma_b] ~ cauchy(0, 2);
  mu_b ~ normal(0, 5);
  z_theta ~ std_normal();
  z_a ~ std_normal();
  z_b ~ std_normal();
  for (i in 1 : I) {
    y[i] ~ bernoulli_logit(a[i] * (theta - b[i]));
  }
}
