data {
  int N, S, I;
  array[N] int subject, item;
  vector[N] x, y;
}
parameters {
  real alpha, beta;
  real<lower=0> sigma, sigma_subject, sigma_item;
  vector[S] z_u;
  vector[I] z_w;
}
transformed parameters {
  vector[S] u = sigma_subject * z_u;
  vector[I] w = sigma_item * z_w;
}
model {
  [alpha, beta] ~ normal(0, 5);
  [sigma, sigma_subject, sigma_item] ~ std_normal();
  z_u ~ std_normal();
  z_w ~ std_normal();
  y ~ normal(alpha + beta * x + u[subject] + w[item], sigma);
}
