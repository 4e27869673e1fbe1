apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: "@NODE@"
tlsCertFile: /run/cluster/node.crt
tlsPrivateKeyFile: /run/cluster/node.key
authentication:
  x509:
    clientCAFile: /run/cluster/ca.crt
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""
healthzPort: 0
makeIPTablesUtilChains: false

# The node is a guest on its host: it takes the cgroups, swap and disk as they are.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
evictionHard: {}
imageGCHighThresholdPercent: 100
