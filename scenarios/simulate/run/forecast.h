// A run's outcome with the model's error as well as the luck of failures.
//
// The real step is the simulated one times an unknown factor, which stretches every replication
// alike. Its log has a Student-t distribution with four degrees of freedom on either side of 0,
// scaled so that one run in twenty lies beyond each end of the step's error band.
#pragma once

#include "scenarios/schema/forecast.pb.h"
#include "scenarios/schema/result.pb.h"
#include "sim/run/ensemble.h"

namespace goodputsim::scenarios {

// `failures_only` summarises the ensemble.
schema::RunForecast ForecastOf(const schema::Scenario& resolved, const schema::StepResult& step,
                               const sim::Ensemble& ensemble,
                               const schema::RunResult& failures_only);

// Of the whole run or, if the job has no length, of one step.
schema::Range TimeRangeOf(const schema::Result& result);

}  // namespace goodputsim::scenarios
