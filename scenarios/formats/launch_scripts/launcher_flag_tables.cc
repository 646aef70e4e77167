// The options of Slurm with Pyxis, of mpirun, torchrun, deepspeed and accelerate.
#include "scenarios/formats/launch_scripts/flag_table.h"

namespace goodputsim::scenarios {
namespace {

// clang-format off
constexpr FlagGroup kSlurmGroups[] = {
    {kModelled, "",
     "nodes ntasks ntasks-per-node tasks-per-node ntasks-per-gpu gpus gpus-per-node gpus-per-task "
     "tres-per-task gres constraint partition segment"},
    {"traffic and time", "see cluster.placement",
     "switches spread-segments consolidate-segments "
     "distribution=block|block:block|block:cyclic network"},
    {"time", "see cluster.power_limit",
     "gpu-freq"},
    {"memory, traffic and time", "the size is as the other options give it",
     "gpus-per-socket ntasks-per-socket multi-prog het-group use-min-nodes"},
    {kHarmless, "",
     "account acctg-freq array async batch bb bbf bcast bcast-exclude begin chdir "
     "cluster-constraint clusters comment compress container container-id contiguous core-spec "
     "cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot "
     "dependency disable-status epilog error exact exclude exclusive export export-file "
     "external-launcher extra extra-node-info get-user-env gid gpu-bind gres-flags help hint hold "
     "ignore-pbs ignore-signals immediate input job-name jobid kill-on-bad-exit "
     "kill-on-invalid-dep label licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu "
     "mem-per-gpu mem-update mincpus mpi msg-timeout nice no-allocate no-kill no-requeue nodefile "
     "nodelist ntasks-per-core oom-kill-step open-mode output overcommit overlap oversubscribe "
     "parsable prefer preserve-env priority profile prolog propagate pty qos quiet "
     "quit-on-interrupt reboot relative requeue reservation resources resv-ports runtime "
     "send-libs signal slurmd-debug sockets-per-node spread-job stepmgr task-epilog task-prolog "
     "test-only thread-spec threads threads-per-core time time-min tmp treewidth tres-bind uid "
     "unbuffered usage verbose version wait wait-all-nodes wait-for-children wckey wrap "
     "container-image container-mounts container-workdir container-name container-env "
     "container-writable container-remap-root container-mount-home no-container-mount-home "
     "no-container-entrypoint no-container-remap-root"},
};

constexpr FlagGroup kMpirunGroups[] = {
    {kModelled, "",
     "np n npernode ppn perhost pernode map-by host hosts hostlist hostfile machinefile"},
    {"memory, traffic and time", "the size is as the other options give it",
     "npersocket rankfile app"},
    {"traffic and time", "see cluster.placement",
     "rank-by=slot"},
    {kHarmless, "",
     "x env genv envall genvall envlist genvlist mca gmca prtemca pmixmca allow-run-as-root "
     "bind-to report-bindings display-map display-allocation tag-output timestamp-output "
     "output-filename output merge-stderr-to-stdout prepend-rank oversubscribe prefix wdir wd "
     "quiet verbose launcher bootstrap iface timeout cpu-bind"},
};

constexpr FlagGroup kTorchrunGroups[] = {
    {kModelled, "",
     "nnodes nproc-per-node standalone"},
    {kHarmless, "",
     "rdzv-backend rdzv-endpoint rdzv-id rdzv-conf max-restarts monitor-interval start-method "
     "role module no-python run-path log-dir redirects tee local-ranks-filter node-rank "
     "master-addr master-port local-addr logs-specs event-log-handler numa-binding "
     "signals-to-handle use-env u"},
};

constexpr FlagGroup kDeepSpeedLauncherGroups[] = {
    {kModelled, "",
     "hostfile include num-nodes num-gpus num-accelerators"},
    {"memory, traffic and time", "the size is as the other options give it",
     "exclude autotuning elastic-training min-elastic-nodes max-elastic-nodes"},
    {kHarmless, "",
     "master-port master-addr node-rank launcher launcher-args module no-python no-local-rank "
     "no-ssh no-ssh-check force-multi save-pid enable-each-rank-log bind-cores-to-rank "
     "bind-core-list ssh-port venv-script log-level quiet"},
};

constexpr FlagGroup kAccelerateGroups[] = {
    {kModelled, "",
     "config-file num-processes num-machines gpu-ids mixed-precision distributed-type "
     "dynamo-backend use-deepspeed use-fsdp deepspeed-config-file zero-stage "
     "gradient-accumulation-steps fsdp-sharding-strategy fsdp-reshard-after-forward "
     "fsdp-activation-checkpointing offload-optimizer-device offload-param-device "
     "fsdp-offload-params"},
    {"memory, traffic and time", "",
     "cpu use-cpu tpu use-megatron-lm use-parallelism-config "
     "fsdp-auto-wrap-policy=transformer_based_wrap"},
    {"time", "see job.parallelism.prefetch",
     "fsdp-backward-prefetch=backward_pre fsdp-forward-prefetch"},
    {kHarmless, "",
     "quiet multi-gpu module no-python debug compute-environment same-network machine-rank "
     "main-process-ip main-process-port tee redirects log-dir role rdzv-backend rdzv-conf "
     "max-restarts monitor-interval num-cpu-threads-per-process enable-cpu-affinity "
     "main-training-function downcast-bf16 tpu-env tpu-use-cluster tpu-use-sudo gradient-clipping "
     "zero3-init-flag zero3-save-16bit-model deepspeed-hostfile deepspeed-multinode-launcher "
     "offload-optimizer-nvme-path offload-param-nvme-path fsdp-version fsdp-min-num-params "
     "fsdp-transformer-layer-cls-to-wrap fsdp-state-dict-type fsdp-use-orig-params "
     "fsdp-cpu-ram-efficient-loading fsdp-sync-module-states dynamo-mode dynamo-use-fullgraph "
     "dynamo-use-dynamic dynamo-use-regional-compilation"},
};
// clang-format on

}  // namespace

const FlagTable& LauncherFlagTable(FlagOwner launcher) {
  static const auto* const kTables = new std::map<FlagOwner, FlagTable>{
      {FlagOwner::kSlurm, FlagTable(kSlurmGroups)},
      {FlagOwner::kMpirun, FlagTable(kMpirunGroups)},
      {FlagOwner::kTorchrun, FlagTable(kTorchrunGroups)},
      {FlagOwner::kDeepSpeed, FlagTable(kDeepSpeedLauncherGroups)},
      {FlagOwner::kAccelerate, FlagTable(kAccelerateGroups)}};
  return kTables->at(launcher);
}

}  // namespace goodputsim::scenarios
