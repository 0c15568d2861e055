data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1, theta2;
  positive_ordered[2] mu;
}
model {
  vector[N] first = -0.5 * square(y - mu[1]);
  vector[N] second = -0.5 * square(y - mu[2]);
  vector[2] from_first = log(theta1);
  vector[2] from_second = log(theta2);
  real a = first[1];
  real b = second[1];
  for (t in 2 : N) {
    real next_a = log_sum_exp(a + from_first[1], b + from_second[1]) + first[t];
    b = log_sum_exp(a + from_first[2], b + from_second[2]) + second[t];
    a = next_a;
  }
  mu ~ normal([3, 10]', 1);
  target += log_sum_exp(a, b);
}
