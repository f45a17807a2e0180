terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
data "kubernetes_resources" "pods" {
  api_version = "v1"
  kind        = "Pod"
  namespace   = "default"
}
resource "kubernetes_config_map_v1" "seen" {
  metadata {
    namespace = "default"
    name      = "seen"
  }
  data = { pods = join(",", sort([for p in data.kubernetes_resources.pods.objects : p.metadata.name])) }
}
