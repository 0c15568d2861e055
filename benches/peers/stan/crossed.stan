data {
  int N, S, I;
  array[N] int subject, item;
  vector[N] x, y;
}
parameters {
  real alpha, beta;
  real<lower=0> sigma, sigma_subject, sigma_item;
  vector[S] u;
  vector[I] w;
}
model {
  [alpha, beta] ~ normal(0, 5);
  [sigma, sigma_subject, sigma_item] ~ std_normal();
  u ~ normal(0, sigma_subject);
  w ~ normal(0, sigma_item);
  y ~ normal(alpha + beta * x + u[subject] + w[item], sigma);
}
