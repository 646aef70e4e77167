#include "scenarios/calibrate/least_squares.h"

#include <cmath>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace goodputsim::scenarios {
namespace {

constexpr double kDerivativeStep = 1e-4;

struct Problem : Eigen::DenseFunctor<double> {
  Eigen::VectorXd At(const Eigen::VectorXd& point) const {
    const std::vector<double> found = terms({point.data(), static_cast<size_t>(point.size())});
    return Eigen::VectorXd::Map(found.data(), values());
  }
  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& found) const {
    found = At(point);
    return 0;
  }
  // Eigen's own differences take steps in proportion to a coordinate, which may be near 0.
  int df(const Eigen::VectorXd& point, Eigen::MatrixXd& slopes) const {  // NOLINT: Eigen's name.
    const Eigen::VectorXd here = At(point);
    for (int j = 0; j < inputs(); ++j) {
      Eigen::VectorXd moved = point;
      moved[j] += kDerivativeStep;
      slopes.col(j) = (At(moved) - here) / kDerivativeStep;
    }
    return 0;
  }

  const Terms& terms;
};

}  // namespace

std::vector<double> LeastSquares(std::vector<double> start, const Terms& terms) {
  const auto count = static_cast<int>(start.size());
  Problem problem{{count, static_cast<int>(terms(start).size())}, terms};
  Eigen::VectorXd point = Eigen::VectorXd::Map(start.data(), count);
  Eigen::LevenbergMarquardt<Problem> search(problem);
  search.setFtol(1e-6);
  search.setMaxfev(100);
  search.minimize(point);
  return {point.begin(), point.end()};
}

double RobustTerm(double r) {
  constexpr double kDegreesOfFreedom = 4;
  return std::copysign(std::sqrt(kDegreesOfFreedom * std::log1p(r * r / kDegreesOfFreedom)), r);
}

}  // namespace goodputsim::scenarios
