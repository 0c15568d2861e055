data {
  int N, K;
  matrix[N, K] X;
  vector[N] time, event;
}
transformed data {
  vector[N] ln_time = log(time);
  real events = sum(event);
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> shape;
}
model {
  vector[N] ln_hazard = alpha + X * beta + shape * ln_time;
  alpha ~ normal(0, 5);
  beta ~ normal(0, 2);
  shape ~ gamma(2, 1);
  target += events * log(shape) + dot_product(event, ln_hazard) - sum(exp(ln_hazard));
}
