terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "namespace" {
  type = string
}

variable "image" {
  type = string
}

variable "patched" {
  description = "Whether a second resource patches restartPolicy into the Deployment."
  type        = bool
}

variable "forced" {
  description = "Whether the patch carries an annotation that changes with the image."
  type        = bool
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
          image = var.image
        }
      }
    }
  }
}

# A second owner of the same Deployment, which has to be imported before it is applied.
resource "kubernetes_manifest" "sidecar" {
  count      = var.patched ? 1 : 0
  depends_on = [kubernetes_deployment_v1.web]

  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata = merge(
      { name = "web", namespace = var.namespace },
      [{}, { annotations = { "terraform.io/force-patch" = var.image } }][var.forced ? 1 : 0],
    )
    spec = {
      template = {
        spec = {
          initContainers = [{ name = "helper", restartPolicy = "Always" }]
        }
      }
    }
  }

  computed_fields = var.forced ? ["metadata.annotations"] : null

  field_manager {
    name            = "sidecar-patch"
    force_conflicts = true
  }
}
