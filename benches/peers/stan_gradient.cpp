// A C entry to the gradient of a compiled Stan program, as its samplers call it.
#include <stan/io/json/json_data.hpp>
#include <stan/model/model_base.hpp>

#include <iostream>
#include <sstream>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int, std::ostream*);

extern "C" void* model_new(const char* json, size_t* dim) {
  std::istringstream text(json);
  stan::json::json_data data(text);
  auto& model = new_model(data, 1, &std::cerr);
  *dim = model.num_params_r();
  return &model;
}

extern "C" int model_gradient(void* handle, const double* x, double* ln_density, double* gradient) {
  const auto& model = *static_cast<stan::model::model_base*>(handle);
  const Eigen::Index dim = model.num_params_r();
  try {
    stan::math::nested_rev_autodiff scope;
    Eigen::Matrix<stan::math::var, -1, 1> point = Eigen::Map<const Eigen::VectorXd>(x, dim);
    stan::math::var result = model.log_prob_propto_jacobian(point, nullptr);
    stan::math::grad(result.vi_);
    *ln_density = result.val();
    Eigen::Map<Eigen::VectorXd>(gradient, dim) = point.adj();
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}
