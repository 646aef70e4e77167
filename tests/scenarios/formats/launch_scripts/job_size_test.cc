// Nodes and accelerators, worked out by hand from each launcher's manual.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/scenarios/formats/launch_scripts/importing.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

ImportRequest LaunchedBy(const std::string& launcher) {
  return WithFiles(absl::StrCat(launcher, " train.py ", kSmallModel),
                   {{"hosts", "a slots=4\n# b slots=4\nc slots=4\nd slots=4\n"},
                    {"acc.yaml", "num_machines: 3\nnum_processes: 12\n"}});
}

TEST(JobSize, ThreeNodesOfFour) {
  for (const char* launcher : {
           "torchrun --nnodes=1:3 --nproc-per-node=4",
           "torchrun --nnode 3 --nproc 4",
           "python -m torch.distributed.run --nnodes 3 --nproc_per_node 4",
           "#SBATCH -n 3 --gres=gpu:4\nsrun -J python torchrun --nnodes $N --nproc_per_node gpu",
           "$LAUNCHER --nnodes 3 --nproc_per_node 4",
           "CUDA_VISIBLE_DEVICES=0,1,4,5 torchrun --nnodes 3 --nproc_per_node auto",
           "PET_NNODES=3 torchrun --nproc_per_node 4",
           "accelerate launch --num_machines 3 --num_processes 12",
           "accelerate launch --config_file acc.yaml",
           "deepspeed --hostfile hosts",
           "deepspeed --num_nodes 3 --num_gpus 4",
           "deepspeed --include a:0,1,2,3@b:0,1,2,3@c:0,1,2,3",
           "mpirun -np 12 -npernode 4 python",
           "mpirun -n 12 -N 4 -x A=1 --mca b c python -u",
           "mpirun -np 12 --map-by ppr:4:node:pe=6 python",
           "mpirun -H a:4,b:4,c:4 python",
           "mpirun -np 12 -H a:4,b:4,c:4,d:4 python",
           "mpirun --hostfile hosts python",
           "mpiexec -n 12 -ppn 4 python",
           "mpirun -np 3 -N 1 torchrun --nnodes $N --nproc_per_node 4",
           "srun -N3 --ntasks-per-node 4 python",
           "srun -lN 3 -n12 python",
           "srun -n 12 --ntasks-per-n=4 python",
           ("#SBATCH -N 3\n#SBATCH --gpus-per-node=h200:4\n"
            "torchrun --nnodes $N --nproc_per_node gpu"),
           "#SBATCH -N 3 -G 12\nsrun torchrun --nnodes $SLURM_NNODES --nproc_per_node gpu",
           "#SBATCH --nodes=2-3 --gres=gpu:4,nvme:1\nsrun python",
           "#SBATCH --nodes=1-4:2 --gres=gpu:4\nsrun python",
           "#SBATCH --gpus=12 --gpus-per-node=4\nsrun python",
           "#SBATCH -N 3 --gres=gpu:4 --ntasks-per-gpu=1\nsrun python",
           "#SBATCH -N 3 --gres=gpu:8 --ntasks-per-node=4\nsrun python",
           "#SBATCH -N 3 --ntasks=12 --ntasks-per-node=8\nsrun python",
           "#SBATCH -N 3 -n 3 --gpus-per-task=4\nsrun torchrun --nnodes 3 --nproc_per_node gpu",
           "#SBATCH -N 8 --ntasks-per-node=8\nsrun -N 3 --ntasks-per-node=4 python",
           "#SBATCH -N 3 --ntasks-per-node=4\nset -e\n#SBATCH -N 9\nsrun python",
           "#SBATCH -N 3 --ntasks-per-node=4\nmpirun -np $SLURM_NTASKS python",
           "#SBATCH -N 3 --ntasks-per-node=4\nmpirun python",
           ("#SBATCH -N 3 --gres=gpu:4\n"
            "srun torchrun --nnodes 2:8 --nproc_per_node $SLURM_GPUS_ON_NODE"),
           "#SBATCH -N 3 -n 6\nsrun torchrun --nnodes 6 --nproc_per_node 2",
       }) {
    const auto [cluster, job, notes] = ImportRunnable(LaunchedBy(launcher));
    EXPECT_EQ(cluster.nodes(), 3) << launcher;
    EXPECT_EQ(cluster.accelerators_per_node(), 4) << launcher;
    EXPECT_THAT(notes.unrecognised, IsEmpty()) << launcher;
  }
}

TEST(JobSize, TorchrunStartsOneProcessOnOneNodeUnlessTold) {
  for (const auto& [launcher, ranks] :
       {std::pair("torchrun", 1), std::pair("torchrun --nnodes 4", 4),
        std::pair("torchrun --standalone --nproc_per_node 2", 2)}) {
    const schema::Cluster cluster = ImportRunnable(LaunchedBy(launcher)).cluster;
    EXPECT_EQ(cluster.nodes() * cluster.accelerators_per_node(), ranks) << launcher;
  }
  const Written apart =
      ImportRunnable(LaunchedBy("#SBATCH -N 4\nsrun torchrun --nproc_per_node 8"));
  EXPECT_EQ(apart.cluster.nodes(), 1);
  EXPECT_THAT(apart.notes.unresolved, Contains(HasSubstr("has 4 nodes, but torchrun joins 1")));
}

TEST(JobSize, ATrayHasFour) {
  ImportRequest request = LaunchedBy("srun -n 16 python");
  request.settings = {{"cluster.accelerator", "gb200"}};
  const auto [cluster, job, notes] = ImportRunnable(request);
  EXPECT_EQ(cluster.nodes(), 4);
  EXPECT_EQ(cluster.accelerators_per_node(), 4);
  EXPECT_THAT(notes.assumed, Contains(HasSubstr("a tray has 4")));
}

TEST(JobSize, ANamedPartIsUsedOrMarkedAsAssumed) {
  struct Expected {
    const char* options;
    const char* preset;
    bool assumed;
  };
  for (const auto& [options, preset, assumed] :
       std::initializer_list<Expected>{{"--gres=gpu:nvidia_h200:8", "h200", false},
                                       {"--gres=gpu:h20:8", "h20", false},
                                       {"--gres=gpu:a100:8 -C 40gb", "a100-40gb", false},
                                       {"-C GB300", "gb300", false},
                                       {"--gpus-per-node=b300:8", "b300", false},
                                       {"--gpus-per-task=l40s:1", "l40s", false},
                                       {"-pmi355x", "mi355x", false},
                                       {"--gres=gpu:a100:8", "a100-80gb", true},
                                       {"--gres=gpu:gh200:4", "h200", true},
                                       {"--gres=gpu:h100_nvl:2", "h100-pcie", true},
                                       {"--gres=gpu:a100_80gb_pcie:2", "a100-80gb", true},
                                       {"-C v100-16g", "v100-32gb", true},
                                       {"-C 'h200|b200'", "b200", true},
                                       {"--gres=gpu:a40:4 -p h200", "h100-sxm", true}}) {
    EXPECT_THAT(ImportLaunch(LaunchedBy(absl::StrCat("#SBATCH ", options, "\nsrun python")))->yaml,
                ::testing::ContainsRegex(
                    absl::StrCat("accelerator: ", preset, " +# ", assumed ? "ASSUMED" : "--")))
        << options;
  }
  const Written neighbour = ImportRunnable(LaunchedBy("srun --gres=gpu:gh200:4 python"));
  EXPECT_THAT(neighbour.job.model().caveats(), Contains(HasSubstr("names gh200")));
}

TEST(JobSize, ACapThatTheScriptSetsIsThePowerLimit) {
  for (const char* cap : {"sudo nvidia-smi -pl 500", "W=500; srun nvidia-smi --power-limit=$W"}) {
    const Written written = ImportRunnable(LaunchedBy(absl::StrCat(cap, "\ntorchrun --nproc 4")));
    EXPECT_EQ(written.cluster.power_limit(), 500) << cap;
  }
}

TEST(JobSize, ASegmentKeepsItsNodesInOneDomain) {
  const ImportRequest request =
      LaunchedBy("srun -N 32 --gres=gpu:gb200:4 --ntasks-per-node 4 --segment=16 python");
  const schema::Placement placement = ImportRunnable(request).cluster.placement();
  EXPECT_EQ(placement.kind(), "aligned");
  EXPECT_EQ(placement.group(), 64);
  EXPECT_THAT(ImportRunnable(LaunchedBy("srun --segment=16 python")).notes.not_modelled,
              Contains(StartsWith("--segment 16")));
}

}  // namespace
}  // namespace goodputsim::scenarios
