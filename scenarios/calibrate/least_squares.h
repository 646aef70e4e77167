// Finds where a sum of squares is least, by Eigen's Levenberg-Marquardt.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace goodputsim::scenarios {

// Gives the same number of terms for any point.
using Terms = std::function<std::vector<double>(std::span<const double> point)>;

std::vector<double> LeastSquares(std::vector<double> start, const Terms& terms);

// A term whose square is a Student-t loss with four degrees of freedom. It is about `r` while that
// is below 1, and grows ever more slowly, so that one odd measurement cannot drag the rest.
double RobustTerm(double r);

}  // namespace goodputsim::scenarios
