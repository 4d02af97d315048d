// BridgeStan's C interface, version 2.9, on CmdStan's model base class.
// Linked with a model's object file, it makes a library that BridgeStan's clients can load.

#include <stan/io/empty_var_context.hpp>
#include <stan/io/json/json_data.hpp>
#include <stan/io/chained_var_context.hpp>
#include <stan/io/random_var_context.hpp>
#include <stan/math/rev.hpp>
#include <stan/model/model_base.hpp>
#include <stan/services/util/create_rng.hpp>
#include <stan/version.hpp>

#include <cstring>
#include <fstream>
#include <iostream>
#include <memory>
#include <mutex>
#include <sstream>

#ifndef STAN_THREADS
#error "clients call one model from many threads: compile with STAN_THREADS"
#endif

#define BS_PUBLIC __attribute__((visibility("default")))

// Defined by the C++ that stanc writes.
stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed,
                                   std::ostream* messages);

using Eigen::VectorXd;
using PrintCallback = void (*)(const char* text, size_t size);

struct bs_model {
  std::unique_ptr<stan::model::model_base> stan;
  std::string name, info, unconstrained_names;
  // Indexed by whether transformed parameters and generated quantities are included.
  std::string names[2][2];
  int counts[2][2];

  int dim() const { return stan->num_params_r(); }
  VectorXd point(const double* values) const { return VectorXd::Map(values, dim()); }
};

struct bs_rng {
  stan::rng_t engine;
};

namespace {

std::mutex print_mutex;
PrintCallback print_callback = nullptr;

void print(const std::string& text) {
  if (text.empty()) return;
  std::lock_guard<std::mutex> lock(print_mutex);
  if (print_callback) {
    print_callback(text.data(), text.size());
  } else {
    std::cout << text << std::flush;
  }
}

// Runs body(messages), passes on what the model printed, and turns an exception into -1.
template <typename Body>
int guarded(char** error, Body body) {
  static thread_local stan::math::ChainableStack autodiff_tape;
  std::ostringstream messages;
  int code = -1;
  try {
    body(&messages);
    code = 0;
  } catch (const std::exception& cause) {
    if (error) *error = strdup(cause.what());
  } catch (...) {
    if (error) *error = strdup("unknown error in the Stan model");
  }
  print(messages.str());
  return code;
}

std::string joined(const std::vector<std::string>& names) {
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : ",") + name;
  return text;
}

// `source` is JSON, the path of a .json file, or nothing.
std::unique_ptr<stan::io::var_context> read_json(const char* source) {
  const std::string text = source ? source : "", suffix = ".json";
  if (text.empty()) return std::make_unique<stan::io::empty_var_context>();
  if (text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix) {
    std::ifstream file(text);
    if (!file) throw std::runtime_error("cannot read " + text);
    return std::make_unique<stan::json::json_data>(file);
  }
  std::istringstream stream(text);
  return std::make_unique<stan::json::json_data>(stream);
}

template <typename Vector>
auto log_prob(const bs_model* m, bool propto, bool jacobian, Vector& x, std::ostream* messages) {
  if (propto) {
    return jacobian ? m->stan->log_prob_propto_jacobian(x, messages)
                    : m->stan->log_prob_propto(x, messages);
  }
  return jacobian ? m->stan->log_prob_jacobian(x, messages) : m->stan->log_prob(x, messages);
}

double gradient(const bs_model* m, bool propto, bool jacobian, const VectorXd& at, VectorXd& slope,
                std::ostream* messages) {
  stan::math::nested_rev_autodiff scope;
  Eigen::Matrix<stan::math::var, -1, 1> x = at;
  stan::math::var density = log_prob(m, propto, jacobian, x, messages);
  density.grad();
  slope = x.adj();
  return density.val();
}

// The Hessian times `direction`, by central differences of the gradient.
VectorXd curvature(const bs_model* m, bool propto, bool jacobian, const VectorXd& at,
                   const VectorXd& direction, std::ostream* messages) {
  if (direction.norm() == 0) return direction;
  const double step = 6e-6 * (1 + at.norm()) / direction.norm();  // cube root of machine precision
  VectorXd above, below;
  gradient(m, propto, jacobian, at + step * direction, above, messages);
  gradient(m, propto, jacobian, at - step * direction, below, messages);
  return (above - below) / (2 * step);
}

void copy_out(const VectorXd& values, double* out) { VectorXd::Map(out, values.size()) = values; }

}  // namespace

extern "C" {

// Stands in for TBB in programs that run no threads: see build.mk.
void passflow_do_nothing() {}

BS_PUBLIC extern const int bs_major_version = 2;
BS_PUBLIC extern const int bs_minor_version = 9;
BS_PUBLIC extern const int bs_patch_version = 0;

BS_PUBLIC bs_model* bs_model_construct(const char* data, unsigned int seed, char** error) {
  auto m = std::make_unique<bs_model>();
  const int code = guarded(error, [&](std::ostream* messages) {
    m->stan.reset(&new_model(*read_json(data), seed, messages));
    m->name = m->stan->model_name();
    m->info = "BridgeStan version: 2.9.0\nStan version: " + stan::MAJOR_VERSION + "." +
              stan::MINOR_VERSION + "." + stan::PATCH_VERSION +
              "\nStan C++ Defines:\n\tSTAN_THREADS=true\nStan Compiler Details:\n";
    for (const auto& line : m->stan->model_compile_info()) m->info += "\t" + line + "\n";
    std::vector<std::string> names;
    m->stan->unconstrained_param_names(names, false, false);
    m->unconstrained_names = joined(names);
    for (bool transformed : {false, true}) {
      for (bool generated : {false, true}) {
        names.clear();
        m->stan->constrained_param_names(names, transformed, generated);
        m->names[transformed][generated] = joined(names);
        m->counts[transformed][generated] = names.size();
      }
    }
  });
  return code == 0 ? m.release() : nullptr;
}

BS_PUBLIC void bs_model_destruct(bs_model* m) { delete m; }
BS_PUBLIC void bs_free_error_msg(char* error) { free(error); }
BS_PUBLIC const char* bs_name(const bs_model* m) { return m->name.c_str(); }
BS_PUBLIC const char* bs_model_info(const bs_model* m) { return m->info.c_str(); }
BS_PUBLIC const char* bs_param_unc_names(const bs_model* m) {
  return m->unconstrained_names.c_str();
}
BS_PUBLIC int bs_param_unc_num(const bs_model* m) { return m->dim(); }
BS_PUBLIC const char* bs_param_names(const bs_model* m, bool transformed, bool generated) {
  return m->names[transformed][generated].c_str();
}
BS_PUBLIC int bs_param_num(const bs_model* m, bool transformed, bool generated) {
  return m->counts[transformed][generated];
}

BS_PUBLIC int bs_param_constrain(const bs_model* m, bool transformed, bool generated,
                                 const double* unconstrained, double* constrained, bs_rng* rng,
                                 char** error) {
  return guarded(error, [&](std::ostream* messages) {
    if (generated && !rng) throw std::invalid_argument("generated quantities need an rng");
    static thread_local bs_rng never_drawn_from{stan::services::util::create_rng(0, 1)};
    VectorXd x = m->point(unconstrained), values;
    m->stan->write_array((rng ? rng : &never_drawn_from)->engine, x, values, transformed, generated,
                         messages);
    copy_out(values, constrained);
  });
}

BS_PUBLIC int bs_param_unconstrain(const bs_model* m, const double* constrained,
                                   double* unconstrained, char** error) {
  return guarded(error, [&](std::ostream* messages) {
    VectorXd x;
    m->stan->unconstrain_array(VectorXd::Map(constrained, m->counts[0][0]), x, messages);
    copy_out(x, unconstrained);
  });
}

BS_PUBLIC int bs_param_unconstrain_json(const bs_model* m, const char* json, double* unconstrained,
                                        char** error) {
  return guarded(error, [&](std::ostream* messages) {
    VectorXd x;
    m->stan->transform_inits(*read_json(json), x, messages);
    copy_out(x, unconstrained);
  });
}

BS_PUBLIC int bs_param_initialize(const bs_model* m, const char* json, bs_rng* rng, double radius,
                                  int max_tries, bool jacobian, double* unconstrained,
                                  char** error) {
  return guarded(error, [&](std::ostream* messages) {
    if (!rng) throw std::invalid_argument("initialisation needs an rng");
    const auto given = read_json(json);
    std::string failure = "the log density is not finite";
    for (int attempt = 0; attempt < max_tries; ++attempt) {
      try {
        stan::io::random_var_context drawn(*m->stan, rng->engine, radius, radius == 0);
        VectorXd x;
        m->stan->transform_inits(stan::io::chained_var_context(*given, drawn), x, messages);
        if (std::isfinite(log_prob(m, false, jacobian, x, messages))) {
          return copy_out(x, unconstrained);
        }
      } catch (const std::domain_error& cause) {
        failure = cause.what();
      }
    }
    throw std::runtime_error("initialisation failed: " + failure);
  });
}

BS_PUBLIC int bs_log_density(const bs_model* m, bool propto, bool jacobian,
                             const double* unconstrained, double* density, char** error) {
  return guarded(error, [&](std::ostream* messages) {
    VectorXd x = m->point(unconstrained);
    if (propto) {
      // Stan tells constants from parameters by type: with plain doubles it would drop every term.
      stan::math::nested_rev_autodiff scope;
      Eigen::Matrix<stan::math::var, -1, 1> tracked = x;
      *density = log_prob(m, true, jacobian, tracked, messages).val();
    } else {
      *density = log_prob(m, false, jacobian, x, messages);
    }
  });
}

BS_PUBLIC int bs_log_density_gradient(const bs_model* m, bool propto, bool jacobian,
                                      const double* unconstrained, double* density, double* slope,
                                      char** error) {
  return guarded(error, [&](std::ostream* messages) {
    VectorXd values;
    *density = gradient(m, propto, jacobian, m->point(unconstrained), values, messages);
    copy_out(values, slope);
  });
}

BS_PUBLIC int bs_log_density_hessian(const bs_model* m, bool propto, bool jacobian,
                                     const double* unconstrained, double* density, double* slope,
                                     double* hessian, char** error) {
  if (bs_log_density_gradient(m, propto, jacobian, unconstrained, density, slope, error)) return -1;
  return guarded(error, [&](std::ostream* messages) {
    Eigen::MatrixXd columns(m->dim(), m->dim());
    for (int i = 0; i < m->dim(); ++i) {
      columns.col(i) = curvature(m, propto, jacobian, m->point(unconstrained),
                                 VectorXd::Unit(m->dim(), i), messages);
    }
    Eigen::MatrixXd::Map(hessian, m->dim(), m->dim()) = (columns + columns.transpose()) / 2;
  });
}

BS_PUBLIC int bs_log_density_hessian_vector_product(const bs_model* m, bool propto, bool jacobian,
                                                    const double* unconstrained,
                                                    const double* direction, double* density,
                                                    double* product, char** error) {
  if (bs_log_density(m, propto, jacobian, unconstrained, density, error)) return -1;
  return guarded(error, [&](std::ostream* messages) {
    copy_out(curvature(m, propto, jacobian, m->point(unconstrained), m->point(direction), messages),
             product);
  });
}

BS_PUBLIC bs_rng* bs_rng_construct(unsigned int seed, char** error) {
  bs_rng* rng = nullptr;
  guarded(error, [&](std::ostream*) { rng = new bs_rng{stan::services::util::create_rng(seed, 1)}; });
  return rng;
}

BS_PUBLIC void bs_rng_destruct(bs_rng* rng) { delete rng; }

BS_PUBLIC int bs_set_print_callback(PrintCallback callback, char**) {
  std::lock_guard<std::mutex> lock(print_mutex);
  print_callback = callback;
  return 0;
}

}  // extern "C"
