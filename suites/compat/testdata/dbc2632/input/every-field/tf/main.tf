variable "namespace" {}
variable "replicas" {}
