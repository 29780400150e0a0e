apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
failSwapOn: false
enableServer: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
# The disk is the machine's, however full, and an image that is dropped cannot be pulled again.
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
