terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "namespace" {
  type = string
}

resource "kubernetes_deployment_v1" "web" {
  wait_for_rollout = false

  metadata {
    name      = "web"
    namespace = var.namespace
  }

  spec {
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        init_container {
          name  = "helper"
          image = "example.invalid/helper:1"
        }
        container {
          name  = "app"
          image = "example.invalid/app:1"
        }
      }
    }
  }
}
