// The main class that `spark-submit` runs. It lives exactly as long as the Rust driver.
package org.apache.spark.sparkrs

import java.io.{EOFException, FileOutputStream}
import java.nio.file.{Files, Paths}

import scala.util.Try

import org.apache.spark.SparkContext
import org.apache.spark.util.Utils

object Bridge {

  /** With no arguments, the driver is the parent process. Otherwise they are those of `Submit`. */
  def main(arguments: Array[String]): Unit =
    if (arguments.isEmpty) {
      serve(new Pipe(System.in, new FileOutputStream("/dev/fd/3")))
      // Spark's shutdown hook stops the context, if it got as far as making one.
      System.exit(0)
    } else {
      val driver = startDriver(Submit.decode(arguments(0)))
      serve(new Pipe(driver.getInputStream, driver.getOutputStream))
      Try(driver.getOutputStream.close())
      val status = driver.waitFor()
      // Cluster managers take an exception for a failure, and YARN takes an early exit for one too.
      try if (status != 0) throw new IllegalStateException(s"the program exited with status $status")
      finally SparkContext.getActive.foreach(_.stop(status))
    }

  private def startDriver(launch: Launch): Process = {
    val binary = Utils.createTempDir().toPath.resolve("driver")
    Files.copy(Utils.getContextOrSparkClassLoader.getResourceAsStream(Submit.Binary), binary)
    binary.toFile.setExecutable(true)
    val builder = new ProcessBuilder(binary.toString +: launch.arguments: _*).redirectError(ProcessBuilder.Redirect.INHERIT)
    if (Files.isDirectory(Paths.get(launch.folder))) builder.directory(Paths.get(launch.folder).toFile)
    launch.environment.foreach { case (name, value) => builder.environment().put(name, value) }
    builder.environment().put("SPARKRS_ROLE", "driver")
    builder.start()
  }

  /** Returns when the driver hangs up, even while Spark is still starting. */
  private def serve(pipe: Pipe): Unit = {
    @volatile var application: Application = null
    try
      while (true) pipe.tag() match {
        case Tag.Hello =>
          val hello = new Hello(pipe)
          Daemon("start") {
            try {
              application = new Application(hello, pipe)
              application.start()
            } catch { case error: Throwable => report(pipe, 0, error) }
          }
        case tag => application.handle(tag)
      }
    catch {
      case _: EOFException =>
      case error: Throwable => error.printStackTrace()
    }
  }

  /** Tells the driver why the run `id` failed, or with 0, the start. */
  def report(pipe: Pipe, id: Long, error: Throwable): Unit =
    Iterator.iterate(error)(_.getCause).takeWhile(_ != null).collectFirst { case own: WorkerFailure => own } match {
      case Some(own) => pipe.send(Tag.Failed, id, own.getMessage, own.error, own.partition, if (own.mayPass) own.attempts else 0)
      case None =>
        error.printStackTrace()
        val lines = Option(error.getMessage).getOrElse(error.toString).split('\n')
        pipe.send(Tag.Failed, id, "Spark: " + lines.takeWhile(!_.startsWith("\tat ")).take(8).mkString("\n"), "", 0, 0)
    }
}
